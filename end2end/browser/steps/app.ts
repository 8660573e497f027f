import {
  Client,
  type OAuthClientInformationMixed,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type OAuthTokens,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { type Page, expect } from "@playwright/test";
import { press } from "../../support/pages.ts";
import type { Callback } from "./callback.ts";

interface Stored {
  client?: OAuthClientInformationMixed;
  tokens?: OAuthTokens;
  discovery?: OAuthDiscoveryState;
  verifier?: string;
  authorizationUrl?: URL;
}

/** The official TypeScript client, which knows nothing of the server but its URL. */
export class App {
  readonly client = new Client({ name: "browser-tests", version: "1.0.0" });
  readonly stored: Stored = {};
  readonly name: string;
  readonly callback: Callback;
  private readonly transport: () => StreamableHTTPClientTransport;

  constructor(mcpUrl: string, callback: Callback, name = "Notes agent") {
    this.name = name;
    this.callback = callback;
    this.transport = () => new StreamableHTTPClientTransport(new URL(mcpUrl), { authProvider: this.provider() });
  }

  get accessToken(): string {
    return this.stored.tokens?.access_token ?? "";
  }

  /** Discovers the server, registers, and gives the address that it would open in a browser. */
  async begin(): Promise<string> {
    await expect(this.client.connect(this.transport())).rejects.toThrow(UnauthorizedError);
    return String(this.stored.authorizationUrl);
  }

  /** Waits for the browser to come back, and exchanges the code. */
  async finish(): Promise<void> {
    await this.transport().finishAuth(await this.callback.answer);
    await this.client.connect(this.transport());
  }

  /** The whole flow, in a page that is signed in. */
  async connect(page: Page): Promise<void> {
    await page.goto(await this.begin());
    await press(page, "Approve");
    await page.waitForURL(`${this.callback.url}?*`);
    await this.finish();
  }

  /** Spoils the access token, so that the client meets a 401 and refreshes as it would after an hour. */
  async refresh(): Promise<void> {
    const before = this.stored.tokens;
    this.stored.tokens = before && { ...before, access_token: "spoiled" };
    await this.toolNames();
    expect(this.stored.tokens?.refresh_token).toMatch(/^pcr_/);
    expect(this.stored.tokens?.refresh_token).not.toBe(before?.refresh_token);
  }

  call(name: string, input: Record<string, unknown> = {}) {
    return this.client.callTool({ name, arguments: input });
  }

  async toolNames(): Promise<string[]> {
    const { tools } = await this.client.listTools(undefined, { cacheMode: "bypass" });
    return tools.map((tool) => tool.name).sort();
  }

  private provider(): OAuthClientProvider {
    const { stored, callback, name } = this;
    return {
      redirectUrl: callback.url,
      clientMetadata: { client_name: name, redirect_uris: [callback.url], token_endpoint_auth_method: "none" },
      state: () => "kept-by-the-client",
      clientInformation: () => stored.client,
      saveClientInformation: (client) => void (stored.client = client),
      tokens: () => stored.tokens,
      saveTokens: (tokens) => void (stored.tokens = tokens),
      discoveryState: () => stored.discovery,
      saveDiscoveryState: (discovery) => void (stored.discovery = discovery),
      codeVerifier: () => stored.verifier ?? "",
      saveCodeVerifier: (verifier) => void (stored.verifier = verifier),
      redirectToAuthorization: (url) => void (stored.authorizationUrl = url),
      invalidateCredentials: () => void delete stored.tokens,
    };
  }
}
