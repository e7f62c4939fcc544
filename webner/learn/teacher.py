def choose_encoder(*a):
    return None


class Teacher:
    pass
