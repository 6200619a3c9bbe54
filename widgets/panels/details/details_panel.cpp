#include "widgets/panels/details/details_panel.h"

#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/document/module_selection.h"
#include "model/document/preview.h"
#include "model/inspect/hyperparameters.h"
#include "widgets/common/plain_text.h"

#include <QFormLayout>
#include <QLabel>

namespace moduscope {
namespace {

QString classText(const Network& network, const Module& module)
{
    const QString details = toQt(shortened(hyperparametersOf(network, module), 400)).simplified();
    if (module.isWrapper())
        return DetailsPanel::tr("a functional call, %1(%2)").arg(toQt(module.op), details);
    if (module.qualifiedType.empty())
        return DetailsPanel::tr("not recorded in the file");
    return toQt(module.type()) + (details.isEmpty() ? QString() : '(' + details + ')');
}

QString flopsText(const Cost& cost)
{
    QString count = shortCount(cost.flops).replace('B', 'G');
    if (cost.uncounted.empty())
        return count;
    return DetailsPanel::tr("%1; not counted: %2")
        .arg(count, toQt(abridged({cost.uncounted.begin(), cost.uncounted.end()}, 2)));
}

/// "float32 ", or nothing where they differ.
std::string dtypeText(const Network& network, size_t node)
{
    const Outline::Node& subtree = network.outline().nodes()[node];
    const Tensor* first = nullptr;
    for (size_t name = subtree.tensorsBegin; name < subtree.tensorsEnd; ++name) {
        const TensorEntry& entry = network.tensor(network.outline().tensorNames()[name].tensor);
        if (entry.isParameter() && first != nullptr && !first->hasDtypeOf(entry.value))
            return {};
        first = first == nullptr && entry.isParameter() ? &entry.value : first;
    }
    return first != nullptr ? first->dtype() + ' ' : std::string();
}

QString sizeText(const Network& network, size_t node, const PreviewResult* pass)
{
    Strings parts;
    if (const ParameterCount count = network.countParameters(node); count.total > 0) {
        parts.push_back(counted(count.total, "parameter"));
        if (!network.hasUnrecordedFlags())
            parts.back() += concat(
                ", ", count.trainable == count.total ? "all" : groupedDigits(count.trainable),
                " trainable");
        else if (count.frozen > 0)
            parts.back() += concat(", ", groupedDigits(count.frozen), " frozen");
    }
    if (const int64_t bytes = network.byteCount(node); bytes > 0)
        parts.push_back(concat(bytesText(bytes), " of ", dtypeText(network, node), "weights"));
    if (pass != nullptr && pass->cost.outputBytes > 0)
        parts.push_back(bytesText(pass->cost.outputBytes) + " of output");
    return toQt(join(parts, "\n"));
}

QString titleOf(const Origin& origin)
{
    return toQt(concat(origin.fileName(), " (", formatTitle(origin.format),
                       origin.key.empty() ? "" : ", under " + inQuotes(origin.key), ')'));
}

/// The last folder and the file say which it is, and the tooltip has the rest.
QString shortSource(const QString& source)
{
    const qsizetype end = source.indexOf(".py:");
    const qsizetype folder = end < 0 ? -1 : source.lastIndexOf('/', end);
    return source.mid(folder <= 0 ? 0 : source.lastIndexOf('/', folder - 1) + 1).left(300);
}

} // namespace

DetailsPanel::DetailsPanel(Document& document, ModuleSelection& selection, Preview& preview)
    : m_document(document)
    , m_selection(selection)
    , m_preview(preview)
    , m_form(new QFormLayout(this))
    , m_title(plainLabel())
    , m_class(addFact(tr("Class"), "class"))
    , m_shapes(addFact(tr("Shapes"), "shapes"))
    , m_flops(addFact(tr("FLOPs"), "flops"))
    , m_size(addFact(tr("Size"), "size"))
    , m_source(addFact(tr("Source"), "sourceLine"))
{
    QFont bold = font();
    bold.setBold(true);
    m_title->setFont(bold);
    m_title->setObjectName("moduleTitle");
    m_form->insertRow(0, m_title);
    m_form->setVerticalSpacing(3);
    m_form->setHorizontalSpacing(8);

    connect(&selection, &ModuleSelection::currentChanged, this, &DetailsPanel::refresh);
    connect(&preview, &Preview::changed, this, &DetailsPanel::refresh);
    connect(&document, &Document::edited, this, &DetailsPanel::refresh);
    refresh();
}

QLabel* DetailsPanel::addFact(const QString& title, const char* name)
{
    auto* heading = new QLabel(title);
    heading->setForegroundRole(QPalette::PlaceholderText);
    heading->setAlignment(Qt::AlignTop);
    QLabel* label = plainLabel();
    label->setAlignment(Qt::AlignTop);
    label->setObjectName(name);
    m_form->addRow(heading, label);
    return label;
}

void DetailsPanel::setFact(QLabel* label, const QString& text, const QString& toolTip)
{
    label->setText(text);
    label->setToolTip(toolTip.isEmpty() ? toolTip : plainToolTip(toolTip));
    m_form->setRowVisible(label, !text.isEmpty());
}

void DetailsPanel::refresh()
{
    const Network& network = *m_document.network();
    const Preview& preview = m_preview;
    const ModuleSelection& selection = m_selection;
    const size_t index = network.outline().findNode(selection.current().toStdString()).value_or(0);
    const Module& module = *network.outline().nodes()[index].module;
    const PreviewResult* pass = preview.complete() != nullptr
            && preview.result()->focus == selection.current()
            && preview.basis().pass.network->computesSameAs(network)
        ? preview.complete()
        : nullptr;

    m_title->setText(index == 0 ? titleOf(network.origin()) : selection.current());
    setFact(m_class, classText(network, module), toQt(module.qualifiedType));
    setFact(m_size, sizeText(network, index, pass));
    const QString source = toQt(sourceOf(network, network.outline().nodes()[index].path));
    setFact(m_source, shortSource(source), source);

    if (pass == nullptr) {
        const QString reason = !network.isRunnable() ? tr("unknown without a forward pass")
            : preview.isRunning()                    ? "…"
                                                     : tr("unknown without an input");
        setFact(m_shapes, reason);
        setFact(m_flops, preview.isRunning() ? reason : QString());
        return;
    }
    const QString output = pass->shapes.value(pass->focus);
    setFact(m_shapes,
            output.isEmpty()
                ? tr("no call of it is recorded on this input")
                : (toQt(shapesText(pass->cost.inputShapes)) + " → " + output).trimmed(),
            tr("On %1").arg(pass->sample.description));
    setFact(
        m_flops, flopsText(pass->cost),
        tr("%L1 for these shapes, at two for each multiply-add\nin matrix products, convolutions, "
           "attention and recurrent layers.")
                .arg(pass->cost.flops)
            + (pass->cost.uncounted.empty()
                   ? QString()
                   : tr("\nNot counted: %1")
                         .arg(toQt(abridged(
                             {pass->cost.uncounted.begin(), pass->cost.uncounted.end()}, 12)))));
}

} // namespace moduscope
