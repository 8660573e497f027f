import { randomBytes, randomInt } from "node:crypto";
import { expect } from "@playwright/test";
import { type Api, MiB, sha256, statusOf } from "./api.ts";
import type { OAuthClient, Tokens } from "./oauth.ts";

/** Makes writes of every kind, and remembers what a server has promised by acknowledging them. */
export class Ledger {
  /** For each slug, the digests that it may have. `undefined` is for an object that may be absent. */
  private readonly objects = new Map<string, (string | undefined)[]>();
  /** The status that each token must get. */
  private readonly statuses = new Map<string, number>();
  /** The slugs and tokens that are new or changed since the last check. */
  private readonly unchecked = new Set<string>();
  private readonly client: OAuthClient;
  private tokens: Tokens;

  constructor({ client, tokens }: { client: OAuthClient; tokens: Tokens }) {
    this.client = client;
    this.tokens = tokens;
  }

  writers(api: Api): (() => Promise<unknown>)[] {
    return [
      () => this.upload(api, `new/${this.objects.size}`, randomInt(100_000)),
      () => this.upload(api, "overwritten", 6 * MiB),
      () => this.createAndRevokeKeys(api),
      () => this.rotate(api),
    ];
  }

  async checkLatest(api: Api): Promise<void> {
    for (const name of this.unchecked) {
      const status = this.statuses.get(name);
      if (status) expect(await statusOf(api.as(name).whoami()), "a token's status").toBe(status);
      if (this.objects.has(name)) await this.checkObject(api, name);
    }
    this.unchecked.clear();
    await api.as(this.tokens.access_token).whoami();
    await this.rotate(api);
  }

  async checkAll(api: Api): Promise<void> {
    for (const name of [...this.objects.keys(), ...this.statuses.keys()]) this.unchecked.add(name);
    await this.checkLatest(api);
    const present = [...this.objects].filter(([, [digest]]) => digest).map(([slug]) => slug);
    expect((await api.slugs()).sort()).toEqual(present.sort());
  }

  private async checkObject(api: Api, slug: string): Promise<void> {
    const download = api.digest(slug);
    const found = (await statusOf(download)) === 404 ? undefined : await download;
    expect(this.objects.get(slug), slug).toContain(found);
    this.objects.set(slug, [found]);
  }

  private async upload(api: Api, slug: string, size: number): Promise<void> {
    const content = randomBytes(size);
    const digest = sha256(content);
    this.unchecked.add(slug);
    this.objects.set(slug, [...(this.objects.get(slug) ?? [undefined]), digest]);
    await api.upload(slug, content);
    this.objects.set(slug, [digest]);
  }

  private async createAndRevokeKeys(api: Api): Promise<void> {
    const doomed = await api.createKey();
    this.promise((await api.createKey()).token, 200);
    await api.revokeKey(doomed);
    this.promise(doomed.token, 401);
  }

  private async rotate(api: Api): Promise<void> {
    this.tokens = await this.client.refresh(api, this.tokens);
  }

  private promise(token: string, status: number): void {
    this.statuses.set(token, status);
    this.unchecked.add(token);
  }
}
