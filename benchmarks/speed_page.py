def describe(r):
    return []
