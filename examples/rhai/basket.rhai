fn with_tax(price) {
    let tax = price / 5;
    price + tax
}

let basket = #{ owner: "Ada", prices: [] };
let total = 0;
for price in [10, 25, 40] {
    let due = with_tax(price);
    basket.prices.push(due);
    total += due;
}
print(`${basket.owner} owes ${total}`);
