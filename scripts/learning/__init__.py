"""What the learners' commands share."""
