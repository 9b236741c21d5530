"""A reader for each kind of file that lists packages. Each adds what it finds to a `Stated`."""
