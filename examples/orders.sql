-- A small workload for sqlite3: fill a table, index it, and summarize it.
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, note TEXT, cents INTEGER);

INSERT INTO orders
SELECT value, 'customer ' || (value * 7919 % 5000), printf('%.*c', 20 + value % 200, '-'),
       value * 31 % 10000
FROM generate_series(1, 100000);

CREATE INDEX by_customer ON orders (customer, note);

SELECT count(*) || ' customers, ' || sum(length(notes)) || ' bytes of notes'
FROM (SELECT group_concat(note) AS notes FROM orders GROUP BY customer);
