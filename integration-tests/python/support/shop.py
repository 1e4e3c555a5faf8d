"""A small program with a planted bug, for the tests of the questions about a recording."""

SHOP = """
    RATES = {"book": 5, "toy": 20}

    def rate(kind):
        return RATES[kind]

    def price(kind, net):
        tax = net * rate(kind) // 100
        if net > 1000:
            tax = 0
        return net + tax

    def main():
        total = 0
        for kind, net in [("book", 100), ("toy", 50)]:
            gross = price(kind, net)
            total += gross
            print(kind, gross)
        wanted = "bo" + str(total)
        copy = wanted
        price(copy, total)

    main()
"""
