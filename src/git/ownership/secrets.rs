//! Tells a file that usually holds a password or a key by its name.

use std::path::Path;

const NAMES: &str = ".env .envrc .netrc _netrc .pgpass .pypirc .htpasswd .git-credentials .dev.vars .vault_pass \
    id_rsa id_dsa id_ecdsa id_ed25519 credentials credentials.json secrets.json secrets.yml secrets.yaml \
    secrets.toml kubeconfig terraform.tfvars";
const EXTENSIONS: &str = "env pem key p8 p12 pfx ppk jks keystore kdbx tfstate secret secrets";
const STARTS: [&str; 7] =
    [".env.", ".env-", ".secret", "id_rsa_", "id_ed25519_", "client_secret", "service-account"];
/// These mark a file that is meant to be published, such as `.env.example`.
const PUBLIC_WORDS: &str = "example sample template dist defaults pub public";
const CODE_EXTENSIONS: &str = "py js ts rs go rb java md";

pub fn is_named_like_a_secret(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if is_among(CODE_EXTENSIONS, extension)
        || name.split(['.', '-', '_']).any(|word| is_among(PUBLIC_WORDS, word))
    {
        return false;
    }
    is_among(NAMES, &name)
        || is_among(EXTENSIONS, extension)
        || STARTS.iter().any(|start| name.starts_with(start))
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_their_examples_and_from_code() {
        for name in
            [".env", "api/.env.local", "prod.env", "certs/Server.KEY", ".ssh/id_ed25519", ".aws/credentials"]
        {
            assert!(is_named_like_a_secret(Path::new(name)), "{name}");
        }
        for name in
            [".env.example", "id_rsa.pub", "public.pem", "client_secret.py", "env", "key", "src/secrets.rs"]
        {
            assert!(!is_named_like_a_secret(Path::new(name)), "{name}");
        }
    }
}
