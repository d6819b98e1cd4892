"""The course's Fact classes, and tables read from files."""
