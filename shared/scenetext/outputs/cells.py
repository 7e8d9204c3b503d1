"""Text in CSV files."""


def csv_cell(text: str) -> str:
    """`text` such that a spreadsheet shows it, instead of running it as a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def path_cell(path: str) -> str:
    """As `csv_cell`, but still a path to the same file."""
    return path if csv_cell(path) == path else "./" + path
