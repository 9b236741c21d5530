connectors: [aws]
