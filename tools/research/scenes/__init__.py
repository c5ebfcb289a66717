"""Real hands, cut out and put into harder surroundings."""
