def learn(run, source):
    raise NotImplementedError
