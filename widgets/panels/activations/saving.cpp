#include "widgets/panels/activations/saving.h"

#include "model/base/atomic_file.h"
#include "model/capture/tensor_writer.h"
#include "model/document/convert.h"
#include "model/document/reporter.h"
#include "widgets/common/file_dialogs.h"

#include <QBuffer>
#include <QImage>
#include <QRegularExpression>

namespace moduscope {
namespace {

/// Returns warnings.
using Writer = std::function<Strings(const std::filesystem::path&, const Progress&)>;

void askAndWrite(QWidget* parent, Jobs& jobs, Reporter& reporter, QString name,
                 const QString& suffix, const Writer& write)
{
    name.replace(QRegularExpression(R"([^\w.@-])"), "_");
    const auto start = [&jobs, &reporter, write](const QString& path) {
        jobs.start(
            Jobs::Lane::Quick, QObject::tr("Saving"),
            [write, file = toPath(path)](const Progress& progress) {
                return write(file, progress);
            },
            [&reporter, path](const Outcome<Strings>& outcome) {
                if (outcome.value)
                    emit reporter.done(QObject::tr("Saved %1.").arg(path), toQt(*outcome.value));
                else
                    reporter.reportUnfinished(QObject::tr("Saving"), outcome);
            });
    };
    askForTarget(parent, QObject::tr("Save"), "*." + suffix, name + '.' + suffix, start);
}

} // namespace

void askToSave(QWidget* parent, Jobs& jobs, Reporter& reporter, const NamedTensors& tensors,
               const QString& name, const QString& suffix)
{
    askAndWrite(parent, jobs, reporter, name, suffix,
                [tensors](const std::filesystem::path& path, const Progress& progress) {
                    return saveTensors(tensors, path, progress);
                });
}

void askToSave(QWidget* parent, Jobs& jobs, Reporter& reporter, const QImage& picture,
               const QString& name)
{
    askAndWrite(parent, jobs, reporter, name, "png",
                [picture](const std::filesystem::path& path, const Progress&) {
                    AtomicFile file(path);
                    QBuffer png;
                    if (!picture.save(&png, "PNG"))
                        fail(path.string(), ": the picture could not be encoded");
                    file.write([&png](std::ostream& stream) {
                        stream.write(png.data().constData(), png.size());
                    });
                    file.commit();
                    return Strings();
                });
}

} // namespace moduscope
