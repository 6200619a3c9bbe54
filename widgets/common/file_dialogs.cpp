#include "widgets/common/file_dialogs.h"

#include <QFileDialog>

namespace moduscope {
namespace {

/// Empty until a model is open.
QString folderOfModel(const QWidget* widget)
{
    while (widget != nullptr && widget->windowFilePath().isEmpty())
        widget = widget->parentWidget();
    return widget != nullptr ? QFileInfo(widget->windowFilePath()).absolutePath() : QString();
}

QFileDialog* newDialog(QWidget* parent, const QString& title, const QString& filter,
                       QFileDialog::FileMode mode, const PathCallback& chosen)
{
    auto* dialog = new QFileDialog(parent, title, folderOfModel(parent), filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, chosen);
    return dialog;
}

} // namespace

QString modelFileFilter()
{
    return QFileDialog::tr("PyTorch models (*.pt2 *.pt *.pth *.ckpt *.safetensors *.bin "
                           "*.index.json *.ptl *.pkl *.tar *.ts *.jit *.torchscript *.zip)");
}

void askForFile(QWidget* parent, const QString& title, const QString& filter,
                const PathCallback& chosen)
{
    newDialog(parent, title, filter + ";;" + QFileDialog::tr("All files (*)"),
              QFileDialog::ExistingFile, chosen)
        ->open();
}

void askForProgram(QWidget* parent, const QString& title, const PathCallback& chosen)
{
    QFileDialog* dialog = newDialog(parent, title, {}, QFileDialog::ExistingFile, chosen);
    dialog->setOption(QFileDialog::DontResolveSymlinks);
    dialog->open();
}

void askForFolder(QWidget* parent, const QString& title, const PathCallback& chosen)
{
    newDialog(parent, title, {}, QFileDialog::Directory, chosen)->open();
}

void askForTarget(QWidget* parent, const QString& title, const QString& filter,
                  const QString& suggestion, const PathCallback& chosen, bool confirms)
{
    QFileDialog* dialog = newDialog(parent, title, filter, QFileDialog::AnyFile, chosen);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setOption(QFileDialog::DontConfirmOverwrite, !confirms);
    dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
    dialog->selectFile(suggestion);
    dialog->open();
}

} // namespace moduscope
