TRIPS = [("Oslo", 900, 4, 1), ("Lima", 1500, 5, 0), ("Pisa", 600, 2, 2)]


def payers(booked, cancelled):
    remaining = booked - cancelled
    if remaining > 10:
        remaining = 10
    return remaining


def share(cost, people):
    return round(cost / people, 2)


def report(trips):
    total = 0
    for city, cost, booked, cancelled in trips:
        people = payers(booked, cancelled)
        each = share(cost, people)
        total += each
        print(f"<b>{city}</b> costs {each} each")
    return total


report(TRIPS)
