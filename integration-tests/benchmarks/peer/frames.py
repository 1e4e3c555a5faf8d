"""A short pandas script."""

import pandas as pd  # type: ignore[import-untyped,import-not-found,unused-ignore]

sales = pd.DataFrame({"shop": list("abcab") * 200, "amount": range(1000)})
sales["taxed"] = sales["amount"] * 1.2
print(sales[sales["amount"] > 10].groupby("shop")["taxed"].sum().sort_values())
