def share(total, people):
    return total // len(people)
