connectors: [aws, postgres]
