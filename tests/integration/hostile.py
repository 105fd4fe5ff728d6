"""A program whose file and function names would break any format that took them as they are."""

import os

from toolkit import build, run

FUNCTION = os.fsdecode(b"(1) a;b 7\nfn=c\r\x1b[2J\xff</script><!--<script><img src=x onerror=document.title=42>")
SHOWN = r"(1) a;b 7\x0afn=c\x0d\x1b[2J\xff</script><!--<script><img src=x onerror=document.title=42>"
FILE = os.fsdecode(b"<b>app;\n\xfe")


def hostile_program():
    """shop_day.c, with FUNCTION for load_pallets and no name at all for pack_boxes."""
    renames = ["--redefine-sym", f"load_pallets={FUNCTION}", "--strip-symbol=pack_boxes"]
    run("objcopy", "--strip-debug", *renames, build("shop_day.c"), FILE)
    return f"./{FILE}"
