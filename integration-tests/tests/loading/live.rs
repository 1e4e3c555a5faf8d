//! Loading into a session whose program is running.

use stillframe_client::{
    Error, Session,
    proto::{Call, ListFramesRequest, Value as Stored},
};

use super::*;

pub const FILES: [(&str, &str); 2] = [
    ("Cart.cls", "Public items As Long, note As Long"),
    ("Till.bas", "Public held As Cart, total As Long, tax As Long\nSub Sell()\ntotal = 1\nEnd Sub"),
];
pub const EDITS: [(&str, &str); 2] = [
    ("Cart.cls", "Public items As Long, note As Long, coupon As String"),
    ("Till.bas", "Public held As Cart, total As Long, tax As Double\nSub Sell()\ntotal = 2\nEnd Sub"),
];

/// Stops in `Sell`, with a cart of 3 items.
pub async fn start_selling(shop: &Shop) -> Result<Session, Error> {
    let session = shop.0.client().await.session("shop");
    session.set("held", Stored::object(session.create("Cart").await?.object)).await?;
    session.push(Call::to("Till.Sell")).await?;
    [("held.items", "3"), ("total", "7"), ("tax", "2")].into_iter().for_each(|(place, value)| shop.set(place, value));
    Ok(session)
}

#[tokio::test]
async fn a_load_and_its_dry_run_say_what_is_kept_reset_migrated_and_stale() -> Result<(), Error> {
    let shop = Shop::loaded(&FILES);
    let session = start_selling(&shop).await?;
    let is_stale = async || Ok::<_, Error>(session.all(ListFramesRequest::default()).await?[0].stale);
    EDITS.iter().for_each(|(name, text)| shop.write(name, text));

    let before = session.describe().await?;
    let text = shop.0.run(&["load", "shop", "--dry-run"]).success();
    let expected = [
        "Would load session shop: 2 modules, 7 members, 5 lines.",
        "Kept: Cart.items, Cart.note, Till.held, Till.total",
        "Reset: Till.tax",
        "Added: Cart.coupon",
        "Migrated: Cart (1 object)",
        "Left stale: Till.Sell (1 frame)",
    ];
    assert_eq!(text.lines().collect::<Vec<_>>(), expected);
    let rehearsed = shop.load(&["--dry-run"]);
    assert_eq!((session.describe().await?, is_stale().await?), (before, false));

    let done = shop.load(&[]);
    for fate in ["kept", "reset", "added", "removed", "migrated", "stale"] {
        assert_eq!(done[fate], rehearsed[fate]);
    }
    assert_eq!([&done["migrated"], &done["stale"]], [&json!(["Cart"]), &json!(["Till.Sell"])]);
    assert_eq!(shop.get("held.items & held.coupon & total & tax"), "\"370\"");
    assert!(is_stale().await?);
    Ok(())
}
