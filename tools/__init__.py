"""The installer's side: the site, training, evaluation and the `palmgate` command."""
