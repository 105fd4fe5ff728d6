-- orders.sql with a different note: printf's %.*c copies one byte at a time, the worst case for a hook.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, note TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500000)
INSERT INTO orders SELECT i, printf('customer %07d', i * 104729 % 500009), printf('%.*c', 30 + i % 70, 'x') FROM n;
CREATE INDEX by_customer ON orders(customer);
SELECT sum(length(replace(upper(customer), ' ', '_') || trim(note))) FROM orders;
SELECT count(*) FROM (SELECT group_concat(customer) FROM orders GROUP BY substr(customer, 1, 13));
