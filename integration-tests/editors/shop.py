"""Prices an order."""

from dataclasses import dataclass


@dataclass
class Order:
    customer: str
    prices: dict[str, int]
    express: bool = False


def checkout(order: Order) -> int:
    subtotal = sum(order.prices.values())
    shipping = 12 if order.express else 5
    return subtotal + shipping


order = Order("Ada", {"tea": 18, "teapot": 40, "cups": 24})
print(f"{order.customer} pays {checkout(order)}")
