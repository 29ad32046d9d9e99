#include "analyzer/report/redact/redactor.h"

#include <arpa/inet.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <functional>

#include "analyzer/report/redact/paths.h"

namespace inquest {
namespace {

// Latin-1, so that bytes that are not UTF-8 cannot hide what stands beside them.
struct Pattern : RE2 {
  explicit Pattern(const std::string& text) : RE2("(?m)" + text, RE2::Latin1) {}
};

struct Found {
  std::string_view value;
  std::string_view before;  // a little of the text on either side
  std::string_view after;
};

// Replaces the pattern's one group wherever it matches.
std::string rewrite(std::string_view text, const RE2& pattern,
                    const std::function<std::string(const Found&)>& replace) {
  constexpr std::size_t kContext = 24;
  std::string result;
  std::size_t done = 0;
  std::array<re2::StringPiece, 2> groups;
  while (pattern.Match(text, done, text.size(), RE2::UNANCHORED, groups.data(), groups.size())) {
    const std::size_t start = groups[1].data() - text.data();
    const std::size_t end = start + groups[1].size();
    const std::size_t lead = std::min(start, kContext);
    result += text.substr(done, start - done);
    result += replace(
        {text.substr(start, end - start), text.substr(start - lead, lead), text.substr(end, kContext)});
    done = end;
  }
  return result += text.substr(done);
}

struct Rule {
  Private kind;
  Pattern pattern;
};

const std::string kSecretName =
    R"((?i:[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|credentials?|cookie|jwt|precondition_transports|)"
    R"((?:api|access|auth|private|secret|licen[cs]e|session|job)[-_]?key)(?:[-_](?:id|key|value|\d+))?|)"
    R"([\w.-]*[-_](?:key|pass|pwd|auth|pat)))";

// It takes a name and a value as two words.
const std::string kSetter = "(?:setenv|--?g?env|--?[a-z]*mca)";
const std::string kValue = R"(([^\s"'`&;,<>]+))";
const std::string kAssigned = R"(["']?[ \t]*[=:][ \t]*["']?)";
const std::string kLogin = R"(([A-Za-z_](?:[\w.-]*\w)?))";
const std::string kHost = R"([A-Za-z](?:[\w.-]*\w)?)";
const std::string kName = R"([A-Z\xc3-\xc5][A-Za-z\x80-\xff'-]+\d*)";
const std::string kNames = "(" + kName + R"((?:,? (?:[A-Z]\.? |van |von |de )?)" + kName + "){0,3})";

// Up to the name under it.
const std::string kSignOff =
    R"(^[> ]*(?:(?i:(?:many )?thanks(?: in advance)?|thank you|(?:best |kind )?regards|best(?: wishes)?|)"
    R"(cheers|sincerely)[,.!]?|--) *\r?\n[>\s]*(?:Dr\.? |Prof\.? )?)";

// A word of a header in RFC 2047's Q form, which the body will have in plain.
std::string q_decoded(std::string text) {
  static const Pattern escape("(=[[:xdigit:]]{2})");
  std::ranges::replace(text, '_', ' ');
  return rewrite(text, escape, [](const Found& found) {
    return std::string(1, static_cast<char>(std::stoi(std::string(found.value.substr(1)), nullptr, 16)));
  });
}

// Settings such as --token=1 and prose such as "password: incorrect".
bool is_no_secret(const Found& found) {
  static const Pattern plain(R"((?i)\d{1,3}|true|false|yes|no|none|null|on|off|incorrect|invalid|permission|)"
                             R"(required|\$\{?\w+\}?|\*+|[=:].*|-.*)");
  return RE2::FullMatch(found.value, plain);
}

// Random text changes between digits, capitals and small letters far more often than an identifier does.
bool looks_random(const Found& found) {
  static const Pattern hex("[0-9a-fA-F]{32,}");
  static const Pattern announced(R"((?i)(build.?id|commit|rev\w*|sha\d*|hash|md5\w*)\W*$|/$|\w-$)");
  static const Pattern symbol(R"(_Z|__|^0x|^N?\d+[a-zA-Z_]{3}.*E|^/|_\w+_\w+_|/[a-z]{3,}/)");
  const std::string_view word = found.value;
  if (RE2::FullMatch(word, hex))
    return !RE2::PartialMatch(found.before, announced) && word.find_first_not_of("0f") != std::string::npos;
  std::array<std::size_t, 4> counts{};
  std::size_t changes = 0;
  std::size_t last = 0;
  for (const unsigned char letter : word) {
    const std::size_t type = std::isdigit(letter)   ? 1
                             : std::isupper(letter) ? 2
                             : std::islower(letter) ? 3
                                                    : 0;
    ++counts.at(type);
    changes += type != 0 && last != 0 && type != last ? 1 : 0;
    last = type;
  }
  return counts[1] >= 1 && counts[2] >= 4 && counts[3] >= 4 && changes * 100 >= word.size() * 42 &&
         !RE2::PartialMatch(word, symbol);
}

// Spectrum MPI 10.4.0.3 is no address, and the loopback and masks tell nothing.
bool is_private_ipv4(const Found& found) {
  static const Pattern version(
      R"((?i)(\d\.|so\.|[a-z][-_]|[^/]/|(version|mpi|release|cuda|nccl|rev)\W{0,3})$)");
  static const Pattern announced(R"((?i)(ip|addr(ess)?|host|node|peer|server|client|tcp)[-_]$)");
  static const Pattern goes_on(R"(\A\.\d)");
  static const Pattern general(R"(\A(127|0|255)\.|\A(10\.0|172\.16|192\.168|169\.254)\.0\.0\z)");
  in_addr address{};
  return inet_pton(AF_INET, std::string(found.value).c_str(), &address) == 1 &&
         !RE2::PartialMatch(found.value, general) && !RE2::PartialMatch(found.after, goes_on) &&
         (found.value.starts_with("192.168.") || RE2::PartialMatch(found.before, announced) ||
          !RE2::PartialMatch(found.before, version));
}

bool is_private_ipv6(const Found& found) {
  static const Pattern global(R"((?i)\A[23f][0-9a-f]{3}:.*\d)");
  in6_addr address{};
  return RE2::PartialMatch(found.value, global) &&
         inet_pton(AF_INET6, std::string(found.value).c_str(), &address) == 1;
}

bool is_public_domain(std::string_view name) {
  static const Pattern known(
      R"((?i)(.*[.@])?((github|githubusercontent|gitlab|nvidia|intel|amd|ibm|hpe|mellanox|schedmd|stackoverflow)\.com|)"
      R"((open-mpi|mpich|openucx|pmix|petsc|pytorch|python|julialang|gnu|kernel|llvm|debian|example)\.org))");
  return RE2::FullMatch(name, known);
}

}  // namespace

std::string Redactor::without_secrets(std::string text) {
  static const std::array marked = {
      Pattern(R"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s+((?s:.+?))(?:\s*-----END|\n\n\n|\z))"),
      Pattern(kSecretName + R"(["']?[ \t]*[=:][ \t]*"([^"\n]+))"),
      Pattern(kSecretName + R"(["']?[ \t]*[=:][ \t]*'([^'\n]+))"),
      Pattern(R"((?i:\bbearer|authorization: *(?:basic|token)) +([\w.~+/=-]{8,}))"),
      Pattern(kSecretName + R"(["']?(?:[ \t]*=[ \t]*|:[ \t]+))" + R"(([^\s"'`]*[^\s"'`;,]))"),
      Pattern(R"((?:^|\s)(?:--?|)" + kSetter + R"([ \t]+))" + kSecretName + R"([ \t]+["']?([^\s"'`]+))"),
      Pattern(R"((?i:pass(?:word|phrase)|token|api key) (?:is|was):? +["']?(\S*[\d_!#%]\S*[^\s"'.,]|\S+\d))"),
      Pattern(R"(://[^\s/:@]*:([^\s/]+)@)"),
      Pattern(R"((?:sshpass -p ?|[?&](?:sig|key|X-Amz-Signature)=|curl .*-u [^\s:]+:|MUNGE:))" + kValue),
      Pattern(R"(\b((?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-|[sr]k_live_|AIza|nvapi-)[\w-]{16,}|)"
              R"(hf_[A-Za-z0-9]{20,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]+(?:\.[\w-]+)?))")};
  for (const Pattern& pattern : marked) {
    text = rewrite(text, pattern, [&](const Found& found) {
      return is_no_secret(found) ? std::string(found.value) : stand_ins_.of(Private::secret, found.value);
    });
  }
  static const std::array unmarked = {Pattern(R"(([\w+/]{40,}=*))"), Pattern(R"((\w{20,}))")};
  for (const Pattern& pattern : unmarked) {
    text = rewrite(text, pattern, [&](const Found& found) {
      return looks_random(found) ? stand_ins_.of(Private::secret, found.value) : std::string(found.value);
    });
  }
  return stand_ins_.in_secrets(text);
}

std::string Redactor::without_addresses(std::string text) {
  static const Pattern mail(R"((\w[\w.+-]*(?:@|%40|_at_)[A-Za-z][\w-]*(?:\.[\w-]+)*\.[A-Za-z]{2,})\b)");
  static const Pattern archived_mail(R"((?:From:? |[<(])(\w[\w.+-]* at [\w-]+(?:\.[\w-]+)+))");
  static const Pattern no_mail(R"(\Asecret\d+@|\.(c|cc|cpp|cu|h|hpp|[fF]\d*|py|jl|so|service|slice)\z)");
  // The name before .edu or .ac.uk is the institution's.
  const auto suspect_owner = [&](std::string_view name) {
    static const Pattern owner(R"(([\w-]+)(?:\.(?:ac|co|edu|gov))?\.\w+\z)");
    if (std::string label; !is_public_domain(name) && RE2::PartialMatch(name, owner, &label))
      stand_ins_.suspect(Private::host, label);
  };
  for (const Pattern* pattern : {&mail, &archived_mail}) {
    text = rewrite(text, *pattern, [&](const Found& found) {
      if (RE2::PartialMatch(found.value, no_mail)) return std::string(found.value);
      std::string stand_in = stand_ins_.of(Private::mail, found.value);
      if (stand_in != found.value) {
        stand_ins_.of(Private::user, found.value.substr(0, found.value.find_first_of("@% ")));
        suspect_owner(found.value);
      }
      return stand_in;
    });
  }
  static const Pattern ipv4(R"((?:\b|_)(\d{1,3}(?:\.\d{1,3}){3})\b)");
  static const Pattern ipv6(R"(\b([[:xdigit:]]{4}(?::[[:xdigit:]]{0,4}){1,6}:[[:xdigit:]]{1,4})\b)");
  static const Pattern domain(
      R"(\b((?:[A-Za-z0-9][\w-]*\.)+(?:edu|gov|mil|com|org)|[A-Za-z][\w-]*\.(?:[\w-]+\.)+)"
      R"((?:net|local|internal|cluster|lan|eu|de|uk|ch|fr|it|es|nl|se|no|fi|dk|at|be|cz|jp|cn|kr|tw|au|ca|br|sa|sg|ru))\b)");
  const auto replace_if = [&](const Pattern& pattern, Private kind, const auto& is_private) {
    text = rewrite(text, pattern, [&](const Found& found) {
      return is_private(found) ? stand_ins_.of(kind, found.value) : std::string(found.value);
    });
  };
  replace_if(ipv6, Private::ipv6, is_private_ipv6);
  replace_if(ipv4, Private::ipv4, is_private_ipv4);
  replace_if(domain, Private::host, [&](const Found& found) {
    suspect_owner(found.value);
    return !is_public_domain(found.value);
  });
  return text;
}

std::string Redactor::without_names(std::string text) {
  using enum Private;
  static const Rule kRules[] = {
      {person, Pattern(R"(^[> ]*(?:From|To|Cc|Reply-To|Sender|Author|Name|Requester): *"?)" + kNames)},
      {person, Pattern(kNames + R"("?(?: via [\w-]+)? *[<(](?:mailto:)?[\w.+-]+(?:@| at )[\w-]+\.)")},
      {person, Pattern(kNames + R"( (?:wrote|writes):)")},
      {person,
       Pattern(R"(^[> ]*(?:Hi|Hello|Dear|Hey|Thanks),? (?:Dr\.? |Prof\.? )?)" + kNames + R"([,.!:]?\s*$)")},
      {person, Pattern(kSignOff + kNames + R"((?:,? *| *\|.*)\r?$)")},
      {phone,
       Pattern(
           R"((?:^|[ :])(\+\d{1,3}[ -]\(?\d{1,4}\)?(?:[ -]\d{2,8}){2,4}|(?:\(\d{3}\) |\d{3}-)\d{3}-\d{4})\b)")},
      {phone, Pattern(R"(\b(?i:tel|phone|fax|mobile)\.?:? +(\+?\d[\d ()./-]{6,}\d))")},
      {uuid, Pattern(R"(([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}))")},
      {hardware, Pattern(R"((?i:serial(?:[ _]n(?:umber|o))?|guid|\bpdi)[ \t]*[:=>][ \t]*(\w*\d[\w:-]{4,}))")},
      {hardware, Pattern(R"(\bGPU-([[:xdigit:]]{8})(?:[^\w-]|$))")},
      {host, Pattern(R"(\b(ip(?:-\d{1,3}){4})\b)")},
      {hardware, Pattern(R"(\b((?:[[:xdigit:]]{2}:){5,}[[:xdigit:]]{2})\b)")},
      {user, Pattern(R"((?:\b|_)(?:USER|LOGNAME|USERNAME|O_LOGNAME|UserId|User|user|username|Owner)=["']?)" +
                     kLogin)},
      {user,
       Pattern(
           R"((?:\b(?i:user ?name|login|user)(?:: +| is | <)|--user[= ]|Configured by: |:user:|Built by: ))" +
           kLogin + R"((?:[\s>,.]*$|[>,]|\. ))")},
      {user, Pattern(R"((?:^|[\s\[(:/]))" + kLogin + "@" + kHost +
                     R"((?::[~/\w]| [~/\w.-]+\]|[:$'] |\)|\s*$| [~/]))")},
      {user, Pattern(R"((?:^|\s)~([a-z][\w-]+)/)")},
      {user, Pattern(R"(\b[r-][w-][xsS-][rwxsStT-]{6}[.+]? +\d+ +)" + kLogin)},
      {account, Pattern(R"(\b[r-][w-][xsS-][rwxsStT-]{6}[.+]? +\d+ +\S+ +)" + kLogin)},
      {user, Pattern(R"(\b[ug]id=\w+\()" + kLogin)},
      {user, Pattern(R"(openmpi-sessions-([a-z]\w*)@)")},
      {user, Pattern(R"( named \S+ by )" + kLogin)},
      {user, Pattern(R"((?i:\b[ug]id[=_:] ?|_[ug]id=|\buser-)(\d{3,})\b)")},
      {account,
       Pattern(R"((?:(?:\b|_)(?:ACCOUNT|Account|PROJECT|PROJECT_NAME|JOB_?NAME|JobName|CLUSTER_NAME|)"
               R"(RESERVATION|WCKEY|GROUP|GroupId)=|--(?:account|project|job-name|reservation)[= ]|)"
               R"((?:#SBATCH|#PBS|#BSUB|\bsbatch|\bsalloc|\bsrun|\bqsub|\bbsub)(?: [^\n]*?)? -[APJ] ?|)"
               R"(\b(?i:account|project|allocation)(?: name| id)?: +)["']?([A-Za-z][\w.-]*\w))")},
      {account, Pattern(R"(\b(?i:account|project|allocation)(?: is)? ([A-Za-z]+[-_]?\d{3,}\w*))")},
      {host, Pattern(R"((?:^|[\s\[(:/])[A-Za-z_][\w.-]*@()" + kHost +
                     R"()(?::[~/\w]| [~/\w.-]+\]|[:$'] |\)|\s*$| [~/]))")},
      {host, Pattern(R"(\[(?:(?:mpiexec|proxy)[\d:]*@)?()" + kHost + R"():\d{3,}(?: *:\d+(?::\d+)?)?\])")},
      {host, Pattern(R"(\[(?:mpiexec|proxy)[\d:]*@()" + kHost + R"()\])")},
      {host,
       Pattern(R"((?:\b(?i:(?:local|remote|peer|configure|build) (?:host|node)(?:name)?|hostname)[ \t]*: +|)"
               R"(^[> ]*(?:Host|Node): +|:host:|\bhost <)()" +
               kHost + R"()(?:>|\s*$))")},
      {host,
       Pattern(
           R"(\b(?i:node|host|machine|cluster|on) ["'(]?([a-z]{2,}[a-z-]*\d{2,}[\w-]*|[a-z]\d+[a-z-]+\d[\w-]*)\b)")},
      {host, Pattern(R"(\bLinux ()" + kHost + R"() \d+\.\d+\.\d+\S* #)")},
      {host, Pattern("(" + kHost + R"():\d+:\d+ \[\d+\] )")},
      {host, Pattern(R"(\b[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d ()" + kHost + R"() [\w-]+(?:\[\d+\])?: )")},
      {host, Pattern(R"(\b(?:srun: error: |on node |connect to host |resolve hostname ))"
                     "(" +
                     kHost + R"()(?:: task| exited| port|: Name))")},
      {host, Pattern(R"((?:^|[\s=,(])([a-z][\w-]*\[\d+[-,][\d,-]+\]))")}};
  static const Pattern name_part("(" + kName + ")");
  for (const Rule& rule : kRules) {
    text = rewrite(text, rule.pattern, [&](const Found& found) {
      const auto replace = [&](const Found& part) { return stand_ins_.of(rule.kind, part.value); };
      return rule.kind == person ? rewrite(found.value, name_part, replace) : replace(found);
    });
  }
  static const Pattern host_list(
      R"((?:(?:NODE_?LIST|NodeList|HOSTS?|HOSTNAME|NODENAME|MASTER_ADDR|TOPOLOGY_ADDR|node_regex|nodename)=["']?|)"
      R"((?:\b(?:mpirun|mpiexec|[sj]?run|sbatch|salloc|SBATCH|prterun)\b.*?|^ *) (?:--?hosts?|--nodelist|--exclude|-H|-w)[= ])([A-Za-z][^\s"']*))");
  static const Pattern list_item(R"(\b()" + kHost + R"((?:\[[\d,:-]+\])?))");
  return rewrite(text, host_list, [&](const Found& list) {
    return rewrite(list.value, list_item, [&](const Found& item) { return stand_ins_.of(host, item.value); });
  });
}

// What no rule took for a name in a mail's address headers: one in small letters, in another script or in
// base 64.
std::string Redactor::without_display_names(const std::string& text) {
  static const Pattern header(R"(^[> ]*(?:From|To|Cc|Bcc|Reply-To|Sender): *(.*(?:\n[ \t]+.*<.*@.*)*))");
  static const Pattern display_name(R"(([^<>\n]+)<[^<>\n]+@)");
  static const Pattern word(R"(([^\s",;()]*[^\s",;().][^\s",;().]))");
  return rewrite(text, header, [&](const Found& list) {
    return rewrite(list.value, display_name, [&](const Found& name) {
      return rewrite(name.value, word,
                     [&](const Found& part) { return stand_ins_.of(Private::person, part.value); });
    });
  });
}

// The lines under a sign-off's name or a "-- " tell where someone works. Output that follows at once stays.
std::string Redactor::without_signatures(const std::string& text) {
  static const Pattern block(R"((?:^[> ]*-- \r?\n|)" + kSignOff +
                             R"(Person\d+.*\n)((?:[> ]*[^>\s].*(?:\n|\z)){1,10}))");
  static const Pattern line(R"(^[> ]*([^>\s].*?) *\r?$)");
  static const Pattern output(
      R"((?i)^[^\w+(\x80-\xff]|[\[=`$]|0x|--|error|fault|signal|abort|fail|\bmpi|^p\.?s\b|^from:|wrote:)");
  return rewrite(text, block, [&](const Found& lines) {
    bool ended = false;
    return rewrite(lines.value, line, [&](const Found& found) {
      ended = ended || RE2::PartialMatch(found.value, output);
      return ended ? std::string(found.value) : stand_ins_.of(Private::signature, found.value);
    });
  });
}

std::string Redactor::without_paths(const std::string& text) {
  // Any letter of UTF-8, but not its quotation marks, which start with 0xe2.
  static const Pattern path(R"(((?:https?://)?[\w.+@~$%-]*(?:/+[\w.+@~%\x80-\xe1\xe3-\xff-]+)+))");
  static const Pattern rooted(R"(\A(-[A-Za-z]|~\w*|\.\.?|\$\w+|//|)/[^/])");
  static const Pattern relative(R"(/.*\.[A-Za-z]\w{0,3}\z|/.*/.*/)");
  static const Pattern frame(R"(\A(\(|\[0x|: | \(deleted))");
  return rewrite(text, path, [&](const Found& found) {
    std::string_view value = found.value.substr(0, found.value.find_last_not_of('.') + 1);
    const std::string full_stop(found.value.substr(value.size()));
    const bool closes_tag = found.before.ends_with('<') && value.rfind('/') == 0;
    std::string root;
    if (const std::size_t scheme = value.find("://"); scheme != std::string::npos) {
      root = value.substr(0, value.find('/', scheme + 3));
      if (is_public_domain(root.substr(scheme + 3))) return std::string(found.value);
    } else if (closes_tag ||
               !(RE2::PartialMatch(value, rooted, &root) || RE2::PartialMatch(value, relative))) {
      return std::string(found.value);
    }
    if (root.starts_with('.')) root.clear();
    value.remove_prefix(root.size());
    const bool is_file = RE2::PartialMatch(found.after, frame) || value.find("+0x") != std::string::npos;
    return root + redact_path(value, is_file, stand_ins_) + full_stop;
  });
}

std::string Redactor::text(const std::string& text) {
  const auto [entry, added] = texts_.try_emplace(text);
  if (!added) return entry->second;
  stand_ins_.reserve(text);
  // A colour code would run into the word after it.
  static const Pattern colour(R"(\x1b\[[\d;]*[mK])");
  std::string result = text;
  RE2::GlobalReplace(&result, colour, "");
  result = without_secrets(std::move(result));
  if (!hides_names_) return entry->second = result;
  static const Pattern encoded(R"((=\?(?i:utf-8\?q)\?[^?\s]*\?=))");
  result = rewrite(result, encoded, [](const Found& found) {
    constexpr std::size_t kStart = std::string_view("=?utf-8?q?").size();
    return q_decoded(std::string(found.value.substr(kStart, found.value.size() - kStart - 2)));
  });
  result = without_addresses(without_display_names(without_names(std::move(result))));
  return entry->second = without_signatures(stand_ins_.in_words(without_paths(result)));
}

std::string Redactor::host(const std::string& name) {
  stand_ins_.reserve(name);
  return hides_names_ ? stand_ins_.of(Private::host, name) : name;
}

std::string Redactor::file(const std::string& path) {
  const auto [entry, added] = files_.try_emplace(path);
  if (!added) return entry->second;
  stand_ins_.reserve(path);
  const std::string result = stand_ins_.in_secrets(path);
  return entry->second = hides_names_ ? stand_ins_.in_words(redact_path(result, true, stand_ins_)) : result;
}

std::string Redactor::variable(const std::string& name, const std::string& value) {
  static const Pattern secret(kSecretName);
  if (RE2::FullMatch(name, secret) && !is_no_secret({value})) return stand_ins_.of(Private::secret, value);
  const std::string assignment = text(name + '=' + value);
  return assignment.substr(assignment.find('=') + 1);
}

std::vector<std::string> Redactor::command(const std::vector<std::string>& words) {
  static const Pattern secret_option("--?" + kSecretName);
  static const Pattern secret_setting(kSetter + ' ' + kSecretName);
  static const Pattern assignment(R"((?s)([\w.-]+)=(.*))");
  std::vector<std::string> result;
  std::string line;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    line += word + ' ';
    std::string name;
    std::string value;
    if ((index > 0 && RE2::FullMatch(words[index - 1], secret_option)) ||
        (index > 1 && RE2::FullMatch(words[index - 2] + ' ' + words[index - 1], secret_setting))) {
      result.push_back(variable(words[index - 1], word));
    } else if (RE2::FullMatch(word, assignment, &name, &value)) {
      result.push_back(text(name) + '=' + variable(name, value));
    } else {
      // A program's path is known for a file's from the ranks' own commands.
      result.push_back(index == 0 || files_.contains(word) ? file(word) : text(word));
    }
  }
  text(line);  // to learn from options such as --host
  return result;
}

void Redactor::finish_learning() {
  stand_ins_.renumber();
  texts_.clear();
  files_.clear();
}

}  // namespace inquest
