dependencies: [boto3, botocore, django, more-itertools, numpy, pandas, pydantic, python-dotenv, requests, sqlalchemy]
