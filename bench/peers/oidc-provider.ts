// oidc-provider on its in-memory store, issuing client-credentials tokens: its cheapest grant.
import Provider, { type ClientMetadata } from "oidc-provider";

const port = Number(process.env.PORT);
const client: ClientMetadata = {
  client_id: "bench",
  client_secret: "bench",
  grant_types: ["client_credentials"],
  redirect_uris: [],
  response_types: [],
  token_endpoint_auth_method: "client_secret_post",
};
const features = { clientCredentials: { enabled: true } };
new Provider(`http://localhost:${port}`, { clients: [client], features }).listen(port, "127.0.0.1");
