#include "widgets/shell/run_picker.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "model/runtime/device_status.h"
#include "widgets/common/plain_text.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QEvent>
#include <QHBoxLayout>

#include <algorithm>
#include <iterator>
#include <vector>

namespace moduscope {

RunPicker::RunPicker(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
{
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    m_device = addBox(tr("Device"), "device");
    m_precision = addBox(tr("Precision"), "precision");

    m_precision->setToolTip(tr("The precision of runs. The weights stay as they are. tf32 differs "
                               "from float32 only on a GPU."));
    for (const Precision choice : allPrecisions)
        m_precision->addItem(toQt(precisionTitle(choice)));
    m_device->view()->installEventFilter(this);

    const auto choose = [this] {
        m_workspace.data.setRunOptions({{m_device->currentData().toString().toStdString()},
                                        precisionNamed(m_precision->currentText().toStdString())});
    };
    connect(&workspace.data, &DataSource::runOptionsChanged, this, &RunPicker::showOptions);
    connect(&workspace.evaluator, &Evaluator::runsChanged, this, &RunPicker::describeDevices);
    connect(m_device, &QComboBox::activated, this, choose);
    connect(m_precision, &QComboBox::activated, this, choose);
    showOptions();
}

QComboBox* RunPicker::addBox(const QString& label, const char* name)
{
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setAccessibleName(label);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);

    layout()->addWidget(box);
    return box;
}

bool RunPicker::eventFilter(QObject* watched, QEvent* event)
{
    if (event->type() == QEvent::Show) // of the list of devices
        describeDevices();
    return QWidget::eventFilter(watched, event);
}

void RunPicker::showOptions()
{
    const DataSource& source = m_workspace.data;
    if (m_device->count() != std::ssize(source.devices())) {
        m_device->clear();
        for (const Device& choice : source.devices())
            m_device->addItem(toQt(choice.name), toQt(choice.name));
        describeDevices();
    }
    m_device->setCurrentIndex(m_device->findData(toQt(source.runOptions().device.name)));
    m_precision->setCurrentText(toQt(precisionTitle(source.runOptions().precision)));
}

void RunPicker::describeDevices()
{
    using Statuses = std::vector<DeviceStatus>;
    const auto work = [devices = m_workspace.data.devices()](const Progress&) {
        Statuses statuses;
        std::ranges::transform(devices, std::back_inserter(statuses), statusOf);
        return statuses;
    };
    m_describing.start(m_workspace.jobs, Jobs::Lane::Quick, {}, work,
                       [this](const Outcome<Statuses>& outcome) {
                           QStringList lines;
                           for (const DeviceStatus& status : outcome.value.value_or(Statuses())) {
                               lines.append(toQt(status.text()));
                               m_device->setItemData(m_device->findData(toQt(status.device.name)),
                                                     plainToolTip(lines.back()), Qt::ToolTipRole);
                           }
                           if (lines.size() == 1)
                               lines.append(tr("No CUDA GPU was found."));
                           m_device->setToolTip(plainToolTip(lines.join('\n')));
                       });
}

} // namespace moduscope
