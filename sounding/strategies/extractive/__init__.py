"""What the cautious profile does in place of writing: it ranks, selects and quotes."""
