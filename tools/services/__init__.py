"""What an operator can do. Every front end calls these, so each rule lives here once."""
