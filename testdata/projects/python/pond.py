def legs(ducks):
    return 2 * ducks
