"""More messages for the resort's actions. Model-written, and not trained on."""

FOLLOW_UPS = (
    # The command before it, the follow-up, and a value that its card should show.
    ("open-lift eagle-express", "and north-quad as well", "north-quad"),
    ("lift-queue gondola-2", "what about summit-tbar?", "summit-tbar"),
    ("lift-queue bunny-chair", "ok, stop it", "bunny-chair"),
    ("set-lift-speed north-quad 4", "do the same for eagle-express", "eagle-express"),
    ("groom-piste red-14", "close it to guests too", "red-14"),
    ("close-piste black-9", "same for red-2 please", "red-2"),
    ("snow-depth base", "and at the summit?", "summit"),
    ("start-snow-guns west-bowl", "now village-run", "village-run"),
    ("find-pass 51920", "block that one", "51920"),
    ("find-pass 77345", "can you refund it", "77345"),
    ("block-pass 13390", "also 62008", "62008"),
    ("dispatch-patrol tower-11", "again", "tower-11"),
    ("add-shuttle valley-loop 2", "the same on rail-link", "rail-link"),
    ("rental-stock helmets", "how about boots", "boots"),
    ("close-piste blue-3", "then groom it", "blue-3"),
)
THREE_CALLS = (
    "open eagle-express, north-quad and bunny-chair",
    "close red-2, groom blue-3 and send patrol to tower-11",
    "block passes 13390, 62008 and 40177",
    "stop gondola-2, then close black-9, then send patrol to lower-glades",
    "refund pass 88213 and cancel lesson LS-2291 and block pass 51920",
    "please groom red-14, blue-3 and green-1",
    "make snow in west-bowl, open summit-tbar and close red-2",
    "set the avalanche level to 4, close black-9 and stop summit-tbar",
    "cancel lessons LS-1048, LS-1049 and LS-1050",
    "add 2 buses to valley-loop, open north-quad, and groom blue-3",
    "look up pass 77345, block it and then refund it",
    "send patrol to tower-11, lower-glades and east-ridge",
    "retire snowcat pb-400-1; groom red-14; open eagle-express",
    "check the reservoir, then start snowmaking in village-run and west-bowl",
    "can you close pistes red-2, red-14 and black-9",
)
CLEANING = (
    # Each takes a cabin's name as it is declared, and then in separate words.
    "the guests have left {0}, can housekeeping go in",
    "please get {1} cleaned",
    "{0} needs a clean before the next arrivals",
    "send the cleaners over to the {1}",
)
