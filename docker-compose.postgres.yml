# The stack with PostgreSQL in Oracle's place:
#   docker compose -f docker-compose.yml -f docker-compose.postgres.yml up --build --wait
name: redoline-postgres

services:
  source:
    environment: &source-settings
      REDOLINE_SOURCE: postgres://shop:shop@shop:5432/shop?sslmode=disable
    depends_on: !override
      shop: {condition: service_healthy}
      kafka: {condition: service_healthy}
      registry: {condition: service_healthy}

  verify:
    environment: *source-settings

  oracle: !reset null

  shop:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, wal_level=logical]
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: shop
      POSTGRES_DB: shop
    ports: ["127.0.0.1:5433:5432"]
    volumes:
      - shop:/var/lib/postgresql/data
      - ./deploy/compose/postgres:/docker-entrypoint-initdb.d:ro
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, shop, --dbname, shop]
      interval: 5s
      timeout: 5s
      start_period: 1m

volumes:
  shop:
