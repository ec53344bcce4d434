#include "server/app/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>
#include <spdlog/spdlog.h>

#include <memory>

#include "server/app/files.h"
#include "server/model/error.h"

namespace pegbar::app {
namespace {

using model::InvalidValue;
using model::Quoted;

std::unique_ptr<BIO, decltype(&BIO_free)> Over(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return 0; }

}  // namespace

absl::Status ReadTlsFiles(const std::string& certificate_file, const std::string& key_file,
                          rpc::ServerOptions& options) {
  if (certificate_file.empty() || key_file.empty())
    return InvalidValue("TLS needs both --tls-cert and --tls-key");
  ASSIGN_OR_RETURN(options.certificates, ReadFile(certificate_file, "--tls-cert"));
  ASSIGN_OR_RETURN(options.private_key, ReadFile(key_file, "--tls-key"));
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(Over(options.certificates).get(), nullptr, NoPassword, nullptr), X509_free);
  if (!certificate)
    return InvalidValue("--tls-cert ", Quoted(certificate_file), " holds no certificate in PEM");
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(Over(options.private_key).get(), nullptr, NoPassword, nullptr),
      EVP_PKEY_free);
  if (!key) {
    return InvalidValue("--tls-key ", Quoted(key_file),
                        " holds no private key in PEM, or one with a password");
  }
  if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    return InvalidValue("--tls-key ", Quoted(key_file), " is not the key of the certificate ",
                        Quoted(certificate_file));
  }
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  ERR_clear_error();
  if (!context ||
      SSL_CTX_use_certificate_chain_file(context.get(), certificate_file.c_str()) != 1) {
    const char* reason = ERR_reason_error_string(ERR_get_error());
    return InvalidValue("OpenSSL refuses the certificates in --tls-cert ", Quoted(certificate_file),
                        ": ", reason ? reason : "it gives no reason");
  }
  if (X509_cmp_current_time(X509_get0_notAfter(certificate.get())) < 0)
    spdlog::warn("the certificate has expired, and clients will refuse it");
  return absl::OkStatus();
}

}  // namespace pegbar::app
