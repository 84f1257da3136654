-- PostgreSQL. With `--rows 500000`, a million rows.
CREATE TABLE customer (id bigserial PRIMARY KEY, name varchar(60) NOT NULL, email varchar(80) NOT NULL UNIQUE, created timestamptz NOT NULL);
CREATE TABLE orders (id bigserial PRIMARY KEY, customer bigint NOT NULL REFERENCES customer, total numeric(8,2) NOT NULL CHECK (total > 0), note text);
