#include "model/data/tokeniser.h"

#include "model/formats/annotations.h"
#include "model/import/python.h"
#include "model/io/atomic_file.h"
#include "model/io/checksum.h"
#include "model/io/files.h"
#include "model/io/json.h"

#include <cstdlib>
#include <set>

namespace moduscope {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Of what resources/importer/moduscope/tokenising.py reads and writes.
constexpr int formatVersion = 1;

/// Empty if the user has no home.
fs::path cacheFolder()
{
    if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != '\0')
        return fs::path(cache) / "moduscope/tokens";
    const char* home = std::getenv("HOME");
    return home == nullptr ? fs::path() : fs::path(home) / ".cache/moduscope/tokens";
}

/// A folder's tokenizer can change under its name. Weights are too large to be part of one.
std::set<std::string> fingerprintOf(const fs::path& folder)
{
    static const std::set<fs::path> extensions = {".json", ".txt",   ".model",
                                                  ".spm",  ".codes", ".tiktoken"};
    std::set<std::string> sums;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (extensions.contains(entry.path().extension()) && entry.is_regular_file(ignored)
            && entry.file_size(ignored) > 0)
            sums.insert(entry.path().filename().string() + ' ' + sha256Of(entry.path()));
    }
    return sums;
}

Json tokenizerOf(const DataRequest& request)
{
    Annotations notes;
    if (request.options.tokenizer.empty()) {
        Strings ignored;
        notes = readAnnotations(request.network.program().extraFiles(), ignored);
    } else {
        notes.tokenizer = request.options.tokenizer;
    }
    if (notes.tokenizer.empty()) {
        fail("it is text, but the model's file names no tokenizer. Give a Hugging Face name or a "
             "folder with --tokenizer or in the data settings");
    }
    Json result = {{"name", notes.tokenizer}, {"options", notes.tokenizerOptions}};
    if (std::error_code ignored; fs::exists(notes.tokenizer, ignored)) {
        const fs::path given = fs::absolute(notes.tokenizer);
        const fs::path folder =
            fs::canonical(fs::is_directory(given) ? given : given.parent_path());
        result["name"] = folder.string();
        result["files"] = fingerprintOf(folder / notes.tokenizerOptions["subfolder"]);
    }
    return result;
}

/// A line of JSON, and then three 32-bit numbers a token.
Tokens readTokens(const fs::path& path, const Corpus& corpus)
{
    std::ifstream file = openForReading(path);
    std::string line;
    std::getline(file, line);
    const Json head = parseJson<Json>(line);
    Tokens tokens{.padId = head.at("pad"),
                  .padsLeft = head.at("pads_left"),
                  .hasPadToken = head.at("has_pad"),
                  .limit = head.at("limit"),
                  .truncatedSamples = head.at("truncated_samples"),
                  .truncatedWords = head.at("truncated_words")};
    head.at("texts").get_to(tokens.texts);
    for (const uint32_t length : head.at("lengths"))
        tokens.starts.push_back(tokens.starts.back() + length);
    const size_t bytes = tokens.starts.back() * sizeof(Tokens::Token);
    if (tokens.starts.size() != corpus.samples.size() + 1
        || fs::file_size(path) != line.size() + 1 + bytes)
        fail("the tokens do not fit the text");
    tokens.all.resize(tokens.starts.back());
    if (!file.read(reinterpret_cast<char*>(tokens.all.data()), std::streamsize(bytes)))
        fail("the tokens could not be read");
    return tokens;
}

std::optional<Tokens> recall(const fs::path& cached, const Corpus& corpus)
{
    try {
        return readTokens(cached, corpus);
    } catch (const std::exception&) {
        return std::nullopt; // absent or damaged, so it is made again
    }
}

bool remember(const fs::path& source, const fs::path& cached)
{
    try {
        fs::create_directories(cached.parent_path());
        AtomicFile file(cached);
        file.write([&](std::ostream& stream) { stream << openForReading(source).rdbuf(); });
        file.commit();
        return true;
    } catch (const std::exception&) {
        return false; // a cache that cannot be written only costs time
    }
}

} // namespace

Tokens tokenise(const Corpus& corpus, int64_t limit, const DataRequest& request)
{
    Json job = {{"version", formatVersion},
                {"tokenizer", tokenizerOf(request)},
                {"words", corpus.hasWords()},
                {"limit", limit}};
    for (const Corpus::Sample& sample : corpus.samples)
        job["samples"].push_back(sample.parts);
    const std::string text = jsonText(job);
    const std::string name = job.at("tokenizer").at("name");
    const fs::path folder = cacheFolder();
    const fs::path cached = folder / sha256OfBytes(text);

    std::optional<Tokens> tokens = folder.empty() ? std::nullopt : recall(cached, corpus);
    if (!tokens) {
        const ImporterScript script;
        if (!(std::ofstream(script.file("text.json")) << text << std::flush))
            fail("cannot write ", script.file("text.json"));
        script.run({}, {"--tokenise", script.file("text.json"), script.file("tokens")},
                   request.progress);
        tokens = readTokens(script.file("tokens"), corpus);
        if (!folder.empty())
            remember(script.file("tokens"), cached);
    }
    tokens->tokenizer = name;
    return std::move(*tokens);
}

} // namespace moduscope
