CREATE TABLE IF NOT EXISTS orders (day date, id integer, region text, cents integer, PRIMARY KEY (day, id));
CREATE TABLE IF NOT EXISTS revenue (day date, region text, cents integer, PRIMARY KEY (day, region));

INSERT INTO orders VALUES
    ('{{ ds }}', 1, 'north', 1200),
    ('{{ ds }}', 2, 'north', 800),
    ('{{ ds }}', 3, 'south', 4500)
ON CONFLICT DO NOTHING;
