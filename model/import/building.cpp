#include "model/import/building.h"

#include "model/base/checksum.h"
#include "model/base/hub_cache.h"
#include "model/formats/open.h"
#include "model/import/architecture_index.h"
#include "model/import/binder.h"
#include "model/import/library_processor.h"
#include "model/import/python.h"
#include "model/import/training_records.h"

#include <regex>
#include <set>

namespace moduscope {
namespace {

namespace fs = std::filesystem;
using Extent = BuildRequest::Extent;

OrderedJson listOfTensors(const Network& weights)
{
    OrderedJson list = OrderedJson::array();
    for (const Outline::TensorName& name : weights.outline().tensorNames()) {
        if (const TensorEntry& entry = weights.tensor(name.tensor); entry.persistent)
            list.push_back({name.name, entry.value.dtype(), entry.value.shape()});
    }
    return list;
}

/// Adds the files that configure a model, and none of those that differ between a run's
/// checkpoints.
void addConfiguration(const fs::path& folder, Checksum& sum)
{
    static const std::regex configuring(R"((.*config|tokenizer|vocab)\.json|.*\.py)");
    std::set<fs::path> files;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (std::regex_match(entry.path().filename().string(), configuring)
            && entry.is_regular_file(ignored) && entry.file_size(ignored) > 0)
            files.insert(entry.path());
    }
    for (const fs::path& file : files)
        sum.add(file.filename().string()).addFile(file);
}

/// What Python is asked to build.
class Order {
public:
    Order(const Network& weights, const BuildRequest& request, bool mayDownload,
          const Progress& progress)
        : m_weights(weights)
        , m_request(request)
        , m_recognition(recognise(weights))
        , m_spec(request.architecture.spec.empty() ? m_recognition.spec()
                                                   : request.architecture.spec)
        , m_progress(progress)
    {
        if (weights.hasProgram() || weights.origin().format == Format::TorchScript)
            fail("it is a whole model, and only a file of weights takes an architecture");
        if (m_recognition.base)
            openBase(mayDownload && request.isTrusted);
        else if (!request.architecture.base.empty())
            fail("it is no adapter's folder, so it has no base");
        else if (m_spec.empty())
            throw m_recognition.question();
        requireSpec(m_spec);
        makeAbsolute();
    }

    /// A graph's blueprint has the tree too.
    std::optional<Blueprint> recall() const
    {
        std::optional<Blueprint> found = Blueprint::recall(key(m_request.extent));
        if (found || m_request.extent == Extent::Graph)
            return found;
        found = Blueprint::recall(key(Extent::Graph));
        if (found)
            found->model["has_graph"] = false;
        return found;
    }

    Network build() const
    {
        try {
            if (const std::optional<Blueprint> cached = recall())
                return bind(*cached);
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception&) {
            m_progress.announce("Replacing a damaged graph");
        }
        requireTrust();
        Strings packages = packagesFor(m_spec);
        if (m_base)
            packages.emplace_back("peft");
        Blueprint drawn = Blueprint::draw(json(m_request.extent), packages, m_progress);
        Network network = bind(drawn);
        if (network.hasProgram() && !m_weights.origin().preprocessing
            && !preprocessingAgrees(network, drawn.proof())) {
            if (drawn.model.at("processor").is_null())
                fail("its preprocessing differs from the library's");
            drawn.model["annotations"]["preprocessing"]["processor"] = drawn.model.at("processor");
            drawn.model["notes"].push_back(
                "Images are sized by the library's own processor, which needs Python.");
            network = bind(drawn);
        }
        drawn.remember(key(m_request.extent));
        return network;
    }

    const std::string& spec() const { return m_spec; }

private:
    void openBase(bool mayDownload)
    {
        const std::string& given = m_request.architecture.base;
        const std::string name = given.empty() ? *m_recognition.base : given;
        const auto open = [&]() -> std::optional<Network> {
            try {
                return openModel(name, {m_progress.stop});
            } catch (const Error&) {
                if (std::error_code ignored; fs::exists(name, ignored))
                    throw;
                return std::nullopt;
            }
        };
        const bool isOnHub = std::regex_match(name, std::regex(R"(\w[\w.-]*(/[\w.-]+)?)"));
        if (m_base = open(); !m_base && isOnHub && !given.empty() && mayDownload) {
            inContext("its base cannot be downloaded", [&] {
                runInPython({{"--download", name}}, m_progress);
            });
            m_base = open();
        }
        if (!m_base) {
            std::vector<Answer> answers;
            if (isOnHub)
                answers.push_back({Answer::Setting::Base, name, "Download " + name});
            throw Error(concat("the adapter's base ", inQuotes(name),
                               " is not on this machine. Give its folder, or a name to download, "
                               "with --base"),
                        {}, answers);
        }
        m_spec = recognise(*m_base).spec();
        if (!m_spec.starts_with("hf:"))
            fail("its base ", name, " is not a Hugging Face folder with a config.json");
    }

    void makeAbsolute()
    {
        std::error_code ignored;
        if (const size_t end = m_spec.rfind(".py:"); end != std::string::npos)
            m_spec = fs::absolute(m_spec.substr(0, end)).lexically_normal().string()
                + m_spec.substr(end);
        else if (m_spec.starts_with("hf:") && fs::is_directory(m_spec.substr(3), ignored))
            m_spec = "hf:" + fs::absolute(m_spec.substr(3)).lexically_normal().string();
    }

    bool isRecognised() const
    {
        return m_base || std::ranges::count(m_recognition.candidates, m_spec) > 0;
    }

    void requireTrust() const
    {
        const Strings& arguments = m_request.architecture.arguments;
        const auto isHarmless = [](const std::string& argument) {
            return argument.starts_with("head_activation=");
        };
        if (m_request.isTrusted || (isRecognised() && std::ranges::all_of(arguments, isHarmless)))
            return;
        const std::string call = m_spec + (arguments.empty() ? "" : '(' + join(arguments) + ')');
        throw Error(concat("the project would have Python run ", call,
                           ". If you trust that, name it with --as"),
                    {}, {{Answer::Setting::Architecture, m_spec, "Run " + call}});
    }

    /// Those of the file, and of files beside it that are about this architecture.
    OrderedJson recordedSettings() const
    {
        const std::vector<TrainingRecord> records = trainingRecordsOf(m_weights);
        std::map<std::string, std::string> settings;
        const auto isThis = [&](const std::string& name) {
            return indexEntryOf("timm:" + name) == indexEntryOf(m_spec);
        };
        for (const TrainingRecord& record : records) {
            if (m_spec.starts_with("timm:")
                && (&record == &records.front() || std::ranges::any_of(record.names, isThis)))
                settings.insert(record.settings.begin(), record.settings.end());
        }
        return settings;
    }

    OrderedJson json(Extent extent) const
    {
        const Network& main = m_base ? *m_base : m_weights;
        const IndexEntry* entry = indexEntryOf(m_spec);
        OrderedJson request = {{"spec", m_spec},
                               {"arguments", m_request.architecture.arguments},
                               {"shapes", m_request.architecture.inputShapes},
                               {"graph", extent == Extent::Graph},
                               {"may_download", !isRecognised()},
                               {"recorded", recordedSettings()},
                               {"tensors", listOfTensors(main)},
                               {"prefixes", prefixesOf(main)},
                               {"stems", entry != nullptr ? entry->stems : Strings()},
                               {"heads", entry != nullptr ? entry->heads : Strings()},
                               {"classes", OrderedJson::object()},
                               {"home", folderOfWeights(main)},
                               {"adapter", nullptr}};
        for (const Outline::Node& node : main.outline().nodes()) {
            if (!node.module->qualifiedType.empty())
                request["classes"][node.path] = node.module->type();
        }
        if (m_base)
            request["adapter"] = {{"folder", folderOfWeights(m_weights)},
                                  {"tensors", listOfTensors(m_weights)}};
        return request;
    }

    /// Folders count by what they hold, so that the next checkpoint of a run has the same key.
    std::string key(Extent extent) const
    {
        OrderedJson request = json(extent);
        Checksum sum;
        if (std::error_code ignored; m_spec.starts_with("hf:/")) {
            addConfiguration(m_spec.substr(3), sum);
            if (fs::equivalent(m_spec.substr(3), request.at("home").get<std::string>(), ignored))
                request.erase("spec");
        }
        if (m_base) {
            addConfiguration(folderOfWeights(m_weights), sum);
            request["adapter"].erase("folder");
        }
        request.erase("home");
        request.erase("may_download");
        return sum.add(ImporterScript::digest()).add(jsonText(request)).text();
    }

    Network bind(const Blueprint& blueprint) const
    {
        Architecture asked = m_request.architecture;
        if (!asked.spec.empty())
            asked.spec = m_spec;
        if (std::error_code ignored; fs::exists(asked.base, ignored))
            asked.base = fs::absolute(asked.base).lexically_normal();
        Network network =
            bindWeights(blueprint, {asked, m_spec, std::make_shared<const Network>(m_weights)},
                        m_base ? &*m_base : nullptr, m_progress);
        if (asked.spec.empty() && !m_recognition.isConfigured()) {
            const Strings& others = m_recognition.unlikely;
            const std::string note =
                concat("It was recognised as ", m_spec, '.',
                       others.empty() ? ""
                                      : " Its weights also fit " + abridged(others, 3)
                               + ", for which none are published.");
            network.amendOrigin([&](Origin& origin) {
                origin.notes.insert(origin.notes.begin(), note);
                for (const TrainingRecord& record : trainingRecordsOf(m_weights)) {
                    if (!record.fault.empty())
                        origin.warnings.push_back(record.fault);
                }
            });
        }
        return network;
    }

    const Network& m_weights;
    const BuildRequest& m_request;
    Recognition m_recognition;
    std::string m_spec;
    const Progress& m_progress;
    std::optional<Network> m_base;
};

} // namespace

Network buildModel(const Network& weights, const BuildRequest& request, const Progress& progress)
{
    const std::string file = weights.origin().path;
    const Order order = inContext(file + " cannot run", [&] {
        return Order(weights, request, /*mayDownload=*/true, progress);
    });
    const bool isOwn = order.spec() == "hf:" + folderOfWeights(weights).string();
    return inContext(isOwn ? file : concat(file, " as ", order.spec()),
                     [&] { return weights.origin().reading([&] { return order.build(); }); });
}

Extent usualExtent(const Network& network)
{
    constexpr int64_t largest = int64_t{4} << 30;
    return network.byteCount() > largest ? Extent::Tree : Extent::Graph;
}

bool isBuildCached(const Network& weights, const BuildRequest& request)
{
    try {
        const Progress quiet;
        return Order(weights, request, /*mayDownload=*/false, quiet).recall().has_value();
    } catch (const Error&) {
        return false;
    }
}

std::vector<ModelInCode> surveyCode(const Network& weights, const fs::path& file,
                                    const Strings& arguments, const Progress& progress)
{
    const TemporaryFolder scratch;
    const OrderedJson request = {{"spec", fs::absolute(file)},
                                 {"arguments", arguments},
                                 {"tensors", listOfTensors(weights)},
                                 {"prefixes", prefixesOf(weights)}};

    const PythonRemarks remarks = inContext(file.string(), [&] {
        return runInPython(
            {{"--survey", scratch.write("request.json", jsonText(request))}, packagesFor({})},
            progress);
    });
    std::vector<ModelInCode> models;
    for (const OrderedJson& model : parseJson(remarks.result))
        models.push_back({model.at("name"), model.at("arguments"), model.at("fault")});
    return models;
}

} // namespace moduscope
