"""What stands between a table and the six rules of KNN: distances, indexes and the driver."""
