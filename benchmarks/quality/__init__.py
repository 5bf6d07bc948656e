"""Sounding beside open_deep_research: the same model, questions and web, judged blind."""
