# Checks of the server-stateless scenario that call tools of the suite's own test server.
server:
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
