"""What the profile decides: a generative or an extractive way to make a report."""
