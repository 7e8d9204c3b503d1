"""What fills part of a page or a screen: prose, tables, forms, receipts, code and chats."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

import numpy as np

from scenetext.synth import paint, tokens
from scenetext.synth.scripts import LATIN
from scenetext.synth.sheet import Area, Sheet
from scenetext.synth.symbols import barcode, pictogram, square_code
from scenetext.synth.typeset import Run, Style, monospaced_style, plain_style

Layout = Callable[[Random, Sheet, Area, Style], None]


def _baselines(area: Area, style: Style, leading: float) -> list[float]:
    pitch = style.size * (leading + 0.25 * style.script.joined)
    return np.arange(area.top + style.size, area.bottom - 0.35 * style.size, pitch).tolist()


def _leading(rng: Random) -> float:
    return rng.choice((rng.uniform(0.98, 1.2), rng.uniform(1.15, 1.5), rng.uniform(1.2, 2.1)))


def prose(rng: Random, sheet: Sheet, area: Area, style: Style) -> None:
    """One to three columns, ragged or justified, with a few links."""
    gutter = style.size * rng.uniform(1, 3)
    columns = min(rng.choice((1, 1, 2, 2, 3)), max(1, area.width // (14 * style.size)))
    measure = (area.width - gutter * (columns - 1)) / columns
    leading, justified = _leading(rng), rng.random() < 0.4
    align = rng.choice((0, 0, 0, 0, 0.5)) or float(style.script.right_to_left)
    for column in range(columns):
        left = area.left + column * (measure + gutter)
        for baseline in _baselines(area, style, leading):
            if rng.random() < 0.05:
                continue
            is_full = rng.random() < 0.85
            runs, spaced = style.line(rng, measure * (1 if is_full else rng.random())), style
            if justified and is_full and len(runs) > 2:
                slack = (measure - 1 - style.width(runs)) / (len(runs) - 1) / style.size
                spaced = replace(style, space=style.space + slack)
            end = sheet.write(spaced, runs, (left, left + measure), baseline, align=align)
            if not align and rng.random() < 0.05:
                sheet.box((left, baseline + 2, end, baseline + 2), sheet.ink)


def vertical_prose(rng: Random, sheet: Sheet, area: Area, style: Style) -> None:
    """Columns of Chinese, Japanese or Korean, from the right."""
    if not (scripts := [script for script in sheet.fonts.scripts if script.square]):
        return prose(rng, sheet, area, style)
    style = plain_style(rng, sheet.fonts, rng.choice(scripts), round(style.size * 1.3))
    style, gap = replace(style, numbers=0), round(style.size * rng.uniform(0.05, 0.25))
    most = int(area.height / (1.05 * style.size + gap))
    pitch = round(style.size * rng.uniform(1.3, 2.3))
    for centre in range(area.right - style.size, area.left + style.size, -pitch):
        length = rng.choice((most, rng.randint(0, most)))
        if run := [piece for _ in range(length) for piece in style.word(rng)][:length]:
            sheet.galley.add_column(run, centre, area.top, gap)


def _cell_maker(rng: Random, style: Style) -> tuple[Callable[[], list[Run]], float]:
    """What a column holds, and its width in ems."""
    kinds = (tokens.count, tokens.amount, tokens.reference, tokens.address, tokens.lone_mark, None)
    kind = rng.choices(kinds, (6, 7, 2, 1.5, 1, 5))[0]
    if kind is None:
        words = rng.choice((1, 1, 2, 3))
        return lambda: style.line(rng, 6 * words * style.size, words), 4.5 * words + 1
    ems = {tokens.count: 2, tokens.lone_mark: 1.5, tokens.amount: 4.6, tokens.reference: 7}
    return lambda: style.spell_text(kind(rng)), ems.get(kind, 19)


def table(rng: Random, sheet: Sheet, area: Area, style: Style) -> None:
    """A spreadsheet or a printed table, with or without rules and bands."""
    style = style if style.script == LATIN else replace(style, numbers=0)
    pitch = round(
        style.size * (rng.choice((1.15, 1.3, 1.5, 1.7, 2, 2.6)) + style.script.joined / 3)
    )
    rows = range(area.top, area.bottom - pitch + 1, pitch)
    across, down = rng.choice(((True, True), (True, True), (True, False), (False, False)))
    rule, band = sheet.tint(rng.choice((0.12, 0.25, 0.5, 1))), rng.choice((0, 0, 0.07))
    for row, top in enumerate(rows):
        if row % 2 == 0:
            sheet.box((area.left, top, area.right, top + pitch), sheet.tint(band), filled=True)
    for top in (*rows, rows.start + len(rows) * pitch) if across else ():
        sheet.box((area.left, top, area.right, top), rule)
    alike = _cell_maker(rng, style) if rng.random() < 0.3 else None
    left, room = float(area.left), rng.choice((0.6, 0.8, 1.5, 3, 6))
    inset, filled = style.size * rng.uniform(0.2, 0.4), rng.choice((1, 1, 0.9, 0.4))
    while area.right - left > 2 * style.size:
        cell, ems = alike or _cell_maker(rng, style)
        right, align = min(left + (ems + room) * style.size, area.right), rng.choice((0, 0.5, 1))
        for row, top in enumerate(rows):
            if rng.random() < filled:
                runs = cell() if row else style.line(rng, right - left, 1)
                baseline = top + pitch / 2 + 0.35 * style.size
                sheet.write(style, runs, (left + inset, right - inset), baseline, align=align)
        for x in (left, right) if down else ():
            sheet.box((x, area.top, x, area.top + len(rows) * pitch), rule)
        left = right


def form(rng: Random, sheet: Sheet, area: Area, style: Style) -> None:
    """Labels, each with a rule, a field or a tick box, and answers in another hand."""
    hand = replace(style, face=sheet.fonts.pick_face(rng, style.script), numbers=0.4)
    for baseline in _baselines(area, style, rng.uniform(1.7, 3)):
        x = float(area.left)
        while area.right - x > 8 * style.size:
            label = style.line(rng, 9 * style.size, rng.randint(1, 3))
            if label and rng.random() < 0.6:
                label[-1] += style.spell([":"])
            x = sheet.write(style, label, (x, area.right), baseline) + 0.6 * style.size
            if rng.random() < 0.2:
                sheet.box(
                    (x, baseline - 0.8 * style.size, x + 0.8 * style.size, baseline), sheet.ink
                )
                x += 2.5 * style.size
                continue
            end, foot = min(x + style.size * rng.uniform(5, 22), area.right), rng.randint(1, 5)
            top = baseline + rng.choice((foot, foot, -1.1 * style.size))
            sheet.box((x, top, end, baseline + foot), sheet.ink)
            sheet.write(hand, hand.line(rng, end - x, rng.randint(0, 3)), (x + 4, end), baseline)
            x = end + style.size


def receipt(rng: Random, sheet: Sheet, area: Area, style: Style) -> None:
    if rng.random() < 0.6:
        style = monospaced_style(rng, sheet.fonts, style.size)
    style = replace(style, case=rng.choice(("upper", "upper", "title")), numbers=0.25)
    span = area.left, min(area.right, area.left + style.size * rng.randint(20, 34))
    width = span[1] - span[0]
    for baseline in _baselines(area, style, _leading(rng)):
        kind = rng.choices(("item", "centred", "rule", "bars", "blank"), (12, 4, 2, 0.5, 1))[0]
        if kind == "item":
            item = style.spell_text(tokens.count(rng)) * rng.randint(0, 1)
            item += style.line(rng, 0.45 * width, 3)
            end = sheet.write(style, item, span, baseline) + style.size
            price = style.spell_text(rng.choice(("{}", "{}", ": {}")).format(tokens.amount(rng)))
            sheet.write(style, price, (end, span[1]), baseline, align=1)
        elif kind == "centred":
            sheet.write(style, style.line(rng, width, rng.randint(1, 5)), span, baseline, align=0.5)
        elif kind == "rule":
            dashes = (np.arange(width) % 8 < rng.choice((2, 5, 8))) * np.uint8(255)
            sheet.symbol(dashes[None], span[0], baseline - style.size / 3, sheet.ink)
        elif kind == "bars":
            bars = barcode(rng, width * 2 // 3, round(0.7 * style.size))
            sheet.symbol(bars, span[0] + width / 6, baseline - len(bars), sheet.ink)


def code(rng: Random, sheet: Sheet, area: Area, style: Style) -> None:
    """Source in an editor: numbered, indented and coloured."""
    style = monospaced_style(rng, sheet.fonts, style.size)
    colours = [sheet.ink, *(paint.contrasting(rng, sheet.ground, 65) for _ in range(4))]
    space, first, depth = style.space * style.size, rng.choice((None, 1, 1, 90, 400)), 0
    for row, baseline in enumerate(_baselines(area, style, rng.uniform(1.15, 1.7))):
        x = float(area.left)
        if first is not None:
            number, span = style.spell_text(str(first + row)), (x, x + 3.2 * space)
            sheet.write(style, number, span, baseline, align=1, colour=sheet.tint(0.5))
            x += 5 * space
        depth = min(max(depth + rng.choice((-1, 0, 0, 1)), 0), 3)
        x += 4 * depth * space
        for run in style.spell_text(tokens.statement(rng)) * (rng.random() < 0.92):
            x = sheet.write(style, [run], (x, area.right), baseline, colour=rng.choice(colours))
            x += space


def terminal(rng: Random, sheet: Sheet, area: Area, style: Style) -> None:
    """Runs of like lines: keys, checksums, listings and logs."""
    if rng.random() < 0.75 or style.script != LATIN:
        style = monospaced_style(rng, sheet.fonts, style.size)
    length = rng.choice((32, 40, 64, 64, 200))
    lines: tuple[Callable[[], str], ...] = (
        lambda: tokens.secret(rng, length),
        lambda: f"{tokens.secret(rng, min(length, 40))} {tokens.address(rng)}",
        lambda: " ".join(tokens.secret(rng, rng.choice((2, 4))) for _ in range(16)),
        lambda: f"-rw-r--r-- 1 {tokens.count(rng)} {tokens.reference(rng)} {tokens.address(rng)}",
        lambda: f"$ {tokens.identifier(rng)} -v --{tokens.identifier(rng)}={tokens.token(rng)}",
        lambda: f"[{tokens.reference(rng)}] " + " ".join(tokens.token(rng) for _ in range(5)),
        lambda: tokens.address(rng),
        lambda: "",
    )
    line = rng.choice(lines[:2])
    for baseline in _baselines(area, style, _leading(rng)):
        sheet.write(style, style.spell_text(line()), (area.left, area.right), baseline)
        if rng.random() < 0.12:
            line = rng.choice(lines)


def chat(rng: Random, sheet: Sheet, area: Area, style: Style) -> None:
    bubbles = sheet.tint(0.1), paint.random_colour(rng)
    y, size = float(area.top), style.size
    while y + 5 * size < area.bottom:
        side, measure = rng.randrange(2), area.width * rng.uniform(0.25, 0.75)
        left = area.right - measure if side else area.left + 2 * size
        if not side:
            sheet.symbol(pictogram(rng, sheet.fonts, size + 4), area.left, y, sheet.tint(0.6))
        rows, ink = rng.randint(1, 3), paint.contrasting(rng, bubbles[side], 100)
        bottom = y + (1.35 * rows + 0.8) * size
        sheet.box((left, y, left + measure, bottom), bubbles[side], filled=True)
        span = left + size / 2, left + measure - size / 2
        for row in range(1, rows + 1):
            sheet.write(
                style, style.line(rng, measure - size), span, y + 1.35 * row * size, colour=ink
            )
        y = bottom + size * rng.uniform(0.3, 1.5)


def controls(rng: Random, sheet: Sheet, area: Area, style: Style) -> None:
    """Rows of labels, links, buttons, fields and icons."""
    size = style.size
    for baseline in _baselines(area, style, rng.uniform(1.8, 3)):
        x = float(area.left)
        while area.right - x > 4 * size:
            kind = rng.choices(("label", "icon", "button", "field", "link"), (10, 6, 2, 1, 1))[0]
            fill = paint.random_colour(rng) if kind == "button" else sheet.ground
            colour = sheet.ink if kind in ("label", "field") else paint.contrasting(rng, fill, 90)
            if kind == "icon":
                icon = pictogram(rng, sheet.fonts, size + 3)
                sheet.symbol(icon, x, baseline - 0.35 * size - len(icon) / 2, colour)
                x += icon.shape[1] + size * rng.choice((0.5, 0.5, 2))
                continue
            runs = style.line(rng, area.right - x - 12, rng.choice((1, 2, 3, 12)))
            end = sheet.write(style, runs, (x + 6, area.right), baseline, colour=colour)
            frame = x, baseline - 1.15 * size, end + 6, baseline + 0.5 * size
            if kind in ("button", "field"):
                sheet.box(frame, fill if kind == "button" else colour, filled=kind == "button")
            elif kind == "link":
                sheet.box((x + 6, baseline + 2, end, baseline + 2), colour)
            x = end + size * rng.uniform(1, 6)


def scattered(rng: Random, sheet: Sheet, area: Area, style: Style) -> None:
    """A nearly empty place, with a few tokens, icons and printed codes."""
    y = area.top + rng.uniform(0, 30)
    while (room := int(area.bottom - y)) > 2 * style.size:
        x, tall = area.left + rng.uniform(0, 60), rng.randint(2 * style.size, 9 * style.size)
        tall = min(tall, room)
        kinds = rng.choice((("icon",), ("token", "token", "icon", "square", "bars")))
        while (free := int(area.right - x)) > tall:
            kind = rng.choice(kinds)
            if kind == "token":
                text = rng.choice((tokens.token(rng), tokens.amount(rng), tokens.secret(rng, 99)))
                x = sheet.write(
                    style, style.spell_text(text), (x, area.right), y + 1.2 * style.size
                )
            else:
                if kind == "icon":
                    mask = pictogram(rng, sheet.fonts, min(rng.randint(12, 48), tall))
                elif kind == "square":
                    mask = square_code(rng, tall)
                else:
                    mask = barcode(rng, rng.randint(tall, free), rng.randint(tall // 3, tall))
                sheet.symbol(mask, x, y, sheet.ink)
                x += mask.shape[1]
            x += style.size * rng.uniform(1.5, 6)
        y += tall + style.size
