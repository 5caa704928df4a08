"""What Weir is compared with. Each Python peer runs in an environment of its own."""
