"""How much one file may ask of the reader."""

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_PARTS = 20_000
MAX_CHARACTERS = 20_000_000
MAX_CELLS = 2_000_000
MAX_NESTING = 40
MAX_SECONDS = 120.0
MAX_OCR_SECONDS = 1200.0
MAX_MEMORY = 2_000_000_000
MAX_SHEET_ROWS = 10_000
MAX_SHEET_CHARACTERS = 1_500_000
"""A sheet is read as text up to either limit. Calculations read all of it."""
