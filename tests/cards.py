"""Reads a sheet of cards as a phone's camera would."""

import html
import re

import numpy as np
import zxingcpp


def scanned(sheet):
    """The text of each card's QR code, by the name that is printed beside it."""
    found = re.findall(
        r'viewBox="0 0 (\d+) \d+".*?class="qrline"[^>]* d="(.*?)".*?<h2>(.*?)</h2>', sheet
    )
    return {html.unescape(name): _decoded(int(size), path) for size, path, name in found}


def _decoded(size, path):
    """The path draws each run of dark modules as a horizontal line."""
    image, x, y = np.full((size, size), 255, np.uint8), 0, 0
    for verb, numbers in re.findall(r"([Mmh])([-\d. ]+)", path):
        across, *down = map(float, re.findall(r"-?[\d.]+", numbers))
        if verb == "h":
            image[int(y), int(x) : int(x + across)] = 0
        x, y = x + across, y + sum(down)
    [code] = zxingcpp.read_barcodes(image.repeat(3, 0).repeat(3, 1), zxingcpp.QRCode)
    return code.text
