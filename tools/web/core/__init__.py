"""What every route stands on: who is asking, what they may do, and how they are answered."""
