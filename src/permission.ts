/** What a session or a run may do, from least to most. */
export const PERMISSIONS = ["read-only", "edit", "full"] as const;
export type Permission = (typeof PERMISSIONS)[number];

/** The lowest of these. What is not a permission counts for nothing. */
export function lowest(...permissions: unknown[]): Permission {
  return PERMISSIONS.find((permission) => permissions.includes(permission)) ?? "read-only";
}

/** What Codex and DSH call each permission. */
export const SANDBOX_MODES: Record<Permission, string> = {
  "read-only": "read-only",
  edit: "workspace-write",
  full: "danger-full-access",
};

export function permissionOfSandbox(mode: unknown): Permission | undefined {
  return PERMISSIONS.find((permission) => SANDBOX_MODES[permission] === mode);
}
