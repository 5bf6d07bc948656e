"""What nodes share: searching, retrieval, verification, conflicts and calculation."""
