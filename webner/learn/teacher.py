def choose_encoder(*a):
    return None
