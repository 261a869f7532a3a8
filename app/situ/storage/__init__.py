"""What lasts: the SQL database and the folder of model versions."""
